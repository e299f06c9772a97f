format: 1
title: "Transfer: CWRU → HIT-SM, with labels at two speeds and none at the tested one"
source: cwru
dataset: hit_sm
split: unseen-condition   # of each speed in turn, the first halves train unlabelled and the second test
methods: [proposed, dann, mmd, dan, cnn, rnn]   # ablations: no_pretraining, no_adversary, no_growth
recipe: default
trials: 50
seeds: 3
