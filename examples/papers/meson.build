# One program for each published experiment.
bgd_trial = static_library('bgd_trial', 'bgd_trial.c', 'outputs.c', dependencies: [support_dep, lapacke_dep])
foreach name : ['bgd_approximation', 'bgd_curves', 'bgd_scaling', 'bgd_schedules']
  executable(name, name + '.c', link_with: bgd_trial, dependencies: support_dep)
endforeach

kernel_trial = static_library('kernel_trial', 'kernel_trial.c', 'outputs.c', dependencies: support_dep)
foreach name : ['kernel_atoms', 'kernel_mu', 'kernel_regret', 'kernel_scaling']
  executable(name, name + '.c', link_with: kernel_trial, dependencies: support_dep)
endforeach
