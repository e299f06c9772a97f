format: 1
title: "Transfer: CWRU (3 classes) → Paderborn (6 classes)"
source: cwru
dataset: paderborn    # put the archives, or their files, under FAULTLIB_DATA
split: [within-recording, unseen-bearing]   # the paper describes no split by bearing
methods: [proposed, dann, mmd, dan, cnn, rnn]
recipe: paper
trials: 150
seeds: 3
published:            # the paper's Table 4: accuracy, in %
  proposed: [98.53]
  autogluon: [88.75]
  autokeras: [81.25]
  dann: [92.47]
  mmd: [85.46]
  dan: [86.24]
  cnn: [89.56]
  rnn: [89.23]
