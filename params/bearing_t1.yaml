format: 1
title: "CWRU T1: simulated A and measured C and D → B"
dataset: cwru
rig: cwru
simulated: [A]
measured: [C, D]
target: [B]
calibrate_on: A
methods: [proposed, cnn, irm, dann, mmd, jan]   # coral is built in too
simulation: paper     # as in the paper: cnn, irm and dann train without the simulated domain
recipe: paper
seeds: 10
published:            # the paper's Table 7, in %: accuracy, F1, precision
  cnn: [90.61, 88.64, 93.50]
  irm: [90.40, 88.41, 93.22]
  dann: [92.53, 91.47, 95.04]
  mmd: [91.11, 89.55, 93.51]
  jan: [92.73, 91.86, 94.79]
  proposed: [98.99, 98.90, 99.04]
