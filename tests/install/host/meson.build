project('host', 'c')

executable('host', 'host.c', dependencies: dependency('cbandit'))
executable('host_shared', 'host.c', dependencies: dependency('cbandit', static: false))
executable('host_static', 'host.c', dependencies: dependency('cbandit', static: true))
