format: 1
title: "Transfer quickstart: from a twin to a simulated machine, with no data set"
source: twin          # healthy, inner and outer
dataset: stand_in     # a second twin plays the target, with ten states
conditions: [B, C]
seconds: 3
split: unseen-condition
folds: [C]            # labels at B; at C the first halves train unlabelled and the second test
methods: [proposed, dann, mmd, cnn]
recipe: default
windows: 512
trials: 24
seeds: 1
