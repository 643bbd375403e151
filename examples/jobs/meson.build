job_examples = []
foreach name : ['bandpass', 'currency', 'distances', 'halve', 'solve']
  job_examples += executable(name, name + '.cpp', dependencies: trine_dep)
endforeach
