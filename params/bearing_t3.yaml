format: 1
title: "CWRU T3: simulated A and measured B and C → D"
dataset: cwru
rig: cwru
simulated: [A]
measured: [B, C]
target: [D]
calibrate_on: A
methods: [proposed, cnn, irm, dann, mmd, jan]   # coral is built in too
simulation: paper     # as in the paper: cnn, irm and dann train without the simulated domain
recipe: paper
seeds: 10
published:            # the paper's Table 7, in %: accuracy, F1, precision
  cnn: [96.97, 96.80, 97.00]
  irm: [96.16, 96.15, 96.22]
  dann: [96.77, 96.75, 96.88]
  mmd: [96.97, 96.94, 97.10]
  jan: [97.67, 97.65, 97.77]
  proposed: [94.44, 93.97, 96.26]
