subdir('jobs')
examples = job_examples
foreach name : ['beamform', 'escape_time', 'motion', 'sine_sum']
  examples += executable(name, name + '.cpp', dependencies: trine_dep)
endforeach
