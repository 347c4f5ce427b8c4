project('host', 'c')

executable('host', 'host.c', dependencies: dependency('cbandit'))
