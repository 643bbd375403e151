simulation_examples = []
foreach name : ['conjugate_gradients', 'lattice_boltzmann']
  simulation_examples += executable(name, name + '.cpp', dependencies: trine_dep)
endforeach
