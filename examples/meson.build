examples = []
foreach name : ['beamform', 'motion', 'sine_sum']
  examples += executable(name, name + '.cpp', dependencies: trine_dep)
endforeach
