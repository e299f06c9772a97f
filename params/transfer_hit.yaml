format: 1
title: "Transfer: CWRU (3 classes) → HIT-SM (7 classes), within recordings"
source: cwru
dataset: hit_sm
split: within-recording
methods: [proposed, dann, mmd, dan, cnn, rnn]   # autogluon, autokeras, minirocket: with their extras
recipe: paper
trials: 150
seeds: 3
