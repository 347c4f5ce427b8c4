cmake_minimum_required(VERSION 3.16)
project(host C)

find_package(cbandit 1.0 REQUIRED)
add_executable(host host.c)
target_link_libraries(host PRIVATE cbandit::cbandit)

add_executable(host_static host.c)
target_link_libraries(host_static PRIVATE cbandit::static)
