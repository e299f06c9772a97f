format: 1
title: "CWRU M3: simulated A and measured D → B and C"
dataset: cwru
rig: cwru
simulated: [A]
measured: [D]
target: [B, C]
calibrate_on: A
methods: [proposed, cnn, irm, dann, mmd, jan]   # coral is built in too
simulation: paper     # as in the paper: cnn, irm and dann train without the simulated domain
recipe: paper
seeds: 3
