description: For any text or table. A short, varied portfolio, then tuning, then an ensemble.

defaults: {one_split_above: 30000}

# Trials that share a name are a family. An ensemble takes the best trial of each family, so a
# weak model that makes other mistakes than the rest still gets its say.

fields: joined
text: {stem: true, slang: true, negation: true}
features: {words: {ngrams: 1-2, edges: true}}
weighting: {tfidf: {sublinear: true}}

# Tried first, in this order: roughly the most gain for the least time. On large data a model is
# first fitted on a sample, and on more rows only if it does well.
start:
  # On a great deal of text, preparing and counting take most of the time, so these share both.
  - name: single words
    when: &huge {min_characters: 10000000}
    sample: 20000
    text: {}
    features: &single {words: {ngrams: 1-1, edges: true}}
    classifier: {nb-svm: {C: 0.3, bayes: 0.5, class_weight: balanced}}
  - name: word pairs
    when: *huge
    sample: 100000
    text: {}
    classifier: {nb-svm: {C: 0.3, bayes: 0.5, class_weight: balanced}}
  - name: word bayes
    when: *huge
    text: {}
    features: *single
    classifier: {complement-bayes: {alpha: 0.5}}
  # Labels that share their classes, as the aspects of a review do, learn from each other's rows.
  - name: aspects
    when: &aspects {min_aspects: 2, max_classes: 15}
    sample: 10000
    features: *single
    classifier: {aspects: {}}
  - name: aspect characters
    when: &few-aspects {<<: *aspects, max_characters: 2000000}
    features: &spelt
      words+chars: {words: {ngrams: 1-1, edges: true}, chars: {ngrams: 2-5}}
    classifier: {aspects: {C: 2}}
  - name: plain words
    sample: 20000
    text: {}
    weighting: {presence: {}}
    classifier: {linear-svm: {C: 0.02, class_weight: balanced}}
  - name: linear
    fields: table
    sample: 10000
    classifier: {softmax: {C: 0.3}}
  - name: stems
    sample: 20000
    classifier: {nb-svm: {C: 0.3, class_weight: balanced}}
  - name: shallow boosting
    fields: table
    sample: 12000
    classifier:
      lightgbm: {num_leaves: 6, learning_rate: 0.08, colsample: 0.7, reg_lambda: 1, min_child_samples: 10}
  - name: single stems
    sample: 20000
    features: *single
    classifier: {nb-svm: {C: 0.3, class_weight: balanced}}
  # The ordinal models are passed over unless the classes have an order.
  - name: ordered stems
    sample: 20000
    classifier: {ordinal-svm: {C: 0.2, bayes: 0, class_weight: balanced}}
  - name: each text
    sample: 20000
    fields: each-text
    when: {min_texts: 2}
    classifier: {nb-svm: {C: 0.3, bayes: 0.5, class_weight: balanced}}
  - name: each ordered text
    sample: 20000
    fields: each-text
    when: {min_texts: 2}
    classifier: {ordinal-svm: {C: 0.3, bayes: 0.5, class_weight: balanced}}
  - name: character bayes
    when: &not-huge {max_characters: 8000000}
    text: {}
    features: {chars: {ngrams: 2-5}}
    weighting: &shared {tfidf: {sublinear: true, min_df: 2}}
    classifier: {complement-bayes: {alpha: 0.3}}
  - name: forest
    fields: table
    sample: 10000
    classifier: {forest: {class_weight: balanced}}
  - name: topic bayes
    text: {stem: true, slang: true, stop_words: drop, punctuation: drop}
    features: *single
    classifier: {complement-bayes: {alpha: 0.5}}
  - name: characters
    when: *not-huge
    text: {}
    features: {chars: {ngrams: 2-5}}
    weighting: *shared
    classifier: {nb-svm: {C: 0.3, class_weight: balanced}}
  - name: opening
    features: {words: {ngrams: 1-2, edges: true, window: 6}}
    classifier: &mild {nb-svm: {C: 0.5, bayes: 0.5, class_weight: balanced}}
  - name: ending
    features: {words: {ngrams: 1-2, edges: true, window: -10}}
    classifier: *mild
  - name: pair bayes
    weighting: {presence: {}}
    classifier: {multinomial-bayes: {alpha: 0.3}}
  - name: deep boosting
    fields: table
    sample: 12000
    classifier:
      lightgbm: {num_leaves: 31, learning_rate: 0.08, colsample: 0.9, reg_lambda: 1, min_child_samples: 10}
  - name: text and table
    sample: 20000
    fields: all
    when: {min_texts: 1, min_table_columns: 1}
    features: *single
    classifier: {linear-svm: {C: 0.1, class_weight: balanced}}
  - name: word boosting
    when: {max_classes: 15}
    sample: 10000
    features: *single
    weighting: {presence: {min_df: 5, max_features: 1500}}
    classifier:
      lightgbm: {n_estimators: 40, learning_rate: 0.3, num_leaves: 12, colsample: 0.3, reg_lambda: 1, min_child_samples: 5}
  - name: cased words
    when: {max_rows: 6000}
    text: {lowercase: false, elongation: false}
    weighting: *shared
    classifier: {softmax: {C: 10}}
  # Fewer rows need more epochs for as many updates.
  - name: word network
    when: {max_rows: 6000}
    weighting: &common {tfidf: {sublinear: true, min_df: 3, max_features: 6000}}
    classifier: {mlp: {width: 32, epochs: 12}}
  - name: word network
    when: {min_rows: 6001}
    sample: 10000
    weighting: *common
    classifier: {mlp: {width: 32, epochs: 6}}
  - name: kernel
    fields: table
    when: &table-only {max_texts: 0}
    sample: 4000
    classifier: {svm: {C: 10, gamma: 0.5}}
  - name: smooth network
    fields: table
    when: *table-only
    sample: 10000
    classifier: {mlp: {width: 32, solver: lbfgs, epochs: 200, alpha: 0.1}}
  - name: sharp kernel
    fields: table
    when: {max_texts: 0, min_rows: 10000}
    sample: 4000
    classifier: {svm: {C: 10000, gamma: 2}}
  - name: extra trees
    fields: table
    when: *table-only
    sample: 10000
    classifier: {extra-trees: {max_features: 0.6}}
  - name: network
    fields: table
    when: *table-only
    sample: 10000
    classifier: {mlp: {depth: 2, epochs: 30, alpha: 0.01}}
  - name: neighbours
    fields: table
    when: {max_texts: 0, max_rows: 30000}
    classifier: {neighbours: {n_neighbors: 15, weights: distance}}
  - name: ranks
    fields: table
    when: {max_texts: 0, max_rows: 30000}
    scaler: quantile
    classifier: {softmax: {C: 1}}
  - name: ordered table
    fields: table
    when: *table-only
    sample: 30000
    classifier: {ordinal-logistic: {C: 30}}
  # It is slow to predict, so only a search that is given more than the default time tries it.
  - name: word forest
    when: {min_seconds: 120, max_classes: 15}
    sample: 20000
    features: *single
    weighting: {presence: {min_df: 2}}
    classifier: {extra-trees: {class_weight: balanced}}

# Then these are tuned, each for as long as the ensemble gains from it.
pipelines:
  - name: stems
    text: &preparations
      stem: [true, false]
      slang: true
      negation: [true, false]
      stop_words: [keep, drop]
    features: {words: {ngrams: [1-2, 1-1], edges: true}}
    weighting: {tfidf: {sublinear: true, min_df: [1, 2]}}
    classifier: [nb-svm, linear-svm, logistic]
  - name: topic bayes
    text: *preparations
    features: *single
    resampler: [none, oversample]
    classifier: [complement-bayes, multinomial-bayes]
  - name: characters
    when: *not-huge
    text: {}
    features: {chars: {ngrams: 2-5}}
    weighting: *shared
    classifier: [nb-svm, linear-svm]
  - name: aspects
    when: *aspects
    sample: 30000
    text: *preparations
    features: {words: {ngrams: [1-1, 1-2], edges: true}}
    classifier: aspects
  - name: aspect characters
    when: *few-aspects
    features: *spelt
    classifier: aspects
  - name: deep boosting
    fields: table
    sample: 100000
    classifier: lightgbm
  - name: linear
    fields: table
    sample: 30000
    resampler: [none, smote]
    classifier: softmax
  - name: forest
    fields: table
    when: *table-only
    sample: 30000
    classifier:
      forest: &forests
        max_features: [sqrt, 0.3, 0.6]
        min_samples_leaf: {low: 1, high: 10, log: true}
        class_weight: [null, balanced]
      extra-trees: *forests
  - name: kernel
    fields: table
    when: *table-only
    sample: 4000
    scaler: [auto, quantile]
    classifier: svm
  - name: network
    fields: table
    when: *table-only
    sample: 30000
    scaler: [auto, quantile]
    classifier: mlp
  - name: smooth network
    fields: table
    when: *table-only
    sample: 10000
    classifier:
      mlp: {width: [16, 32, 64], solver: lbfgs, epochs: [200, 600], alpha: {low: 0.001, high: 30, log: true}}

ensembles:
  - {head: blend, thresholds: prior}
  - {head: pool, thresholds: prior}
  - {head: temperature, thresholds: prior}
