format: 1
title: "CWRU T2: simulated A and measured B and D → C"
dataset: cwru
rig: cwru
simulated: [A]
measured: [B, D]
target: [C]
calibrate_on: A
methods: [proposed, cnn, irm, dann, mmd, jan]   # coral is built in too
simulation: paper     # as in the paper: cnn, irm and dann train without the simulated domain
recipe: paper
seeds: 10
published:            # the paper's Table 7, in %: accuracy, F1, precision
  cnn: [97.27, 97.25, 97.54]
  irm: [97.58, 97.56, 97.77]
  dann: [97.78, 97.77, 97.88]
  mmd: [96.77, 96.75, 97.06]
  jan: [96.57, 96.54, 97.13]
  proposed: [99.19, 99.08, 99.20]
