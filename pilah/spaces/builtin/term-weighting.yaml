description: Three term weightings crossed with four classifiers, 48 candidates on ten folds.

defaults: {metric: accuracy, folds: 10, holdout: 0, sampler: grid}
table: {rows: pipeline, columns: weighting}

fields: joined
text:
  links: drop
  mentions: drop
  numbers: drop
  punctuation: drop
  stop_words: drop
  stem: true
features:
  words: {ngrams: 1-1}
weighting: {count: {}, presence: {}, tfidf-log2: {}}
# The paper balanced its classes first. To do likewise, write: undersample
resampler: none

pipelines:
  - name: logistic regression
    classifier:
      logistic: {C: [0.01, 0.1, 1, 10, 100]}
  - name: naive bayes
    weighting: {count: {}, presence: {}}
    classifier: {multinomial-bayes: {}}
  - name: naive bayes
    weighting: {tfidf-log2: {}}
    classifier: {gaussian-bayes: {}}
  - name: svm
    classifier:
      svm: {kernel: [rbf, linear, poly, sigmoid]}
  - name: random forest
    classifier:
      forest: {max_features: [sqrt, 0.2], n_estimators: [100, 50, 10]}
