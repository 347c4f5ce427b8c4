# One program for each published experiment.
bgd_trial = static_library('bgd_trial', 'bgd_trial.c', dependencies: [support_dep, lapacke_dep])
foreach name : ['bgd_approximation', 'bgd_curves', 'bgd_scaling', 'bgd_schedules']
  executable(name, name + '.c', link_with: bgd_trial, dependencies: support_dep)
endforeach
