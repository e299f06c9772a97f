format: 1
title: "CWRU M2: simulated A and measured C → B and D"
dataset: cwru
rig: cwru
simulated: [A]
measured: [C]
target: [B, D]
calibrate_on: A
methods: [proposed, cnn, irm, dann, mmd, jan]   # coral is built in too
simulation: paper     # as in the paper: cnn, irm and dann train without the simulated domain
recipe: paper
seeds: 3
