format: 1
title: "Transfer: CWRU → HIT-SM, with five labelled windows a class from one speed"
source: cwru
dataset: hit_sm
split: unseen-condition
folds: [900+1200, 600+1200, 600+900]   # the speeds that each fold tests
labels: 5                              # four train and one validates
methods: [proposed, dann, mmd, dan, cnn, rnn]
recipe: default
trials: 50
seeds: 3
