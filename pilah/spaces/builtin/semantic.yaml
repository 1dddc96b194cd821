description: A fine-tuned encoder and sentence embeddings beside the best n-gram models. Needs the embeddings extra.

defaults: {time: 10m, one_split_above: 30000}

# --encoder puts another pretrained model in place of all those below.

fields: joined
text: {stem: true, slang: true, negation: true}
features: {words: &pairs {ngrams: 1-2, edges: true}}
weighting: {tfidf: {sublinear: true}}

start:
  # These take seconds, so that there is a good model whatever time is left for the encoders.
  - name: stems
    classifier: &nb {nb-svm: {C: 0.3, class_weight: balanced}}
  - name: single stems
    features: &single {words: {ngrams: 1-1, edges: true}}
    classifier: *nb
  - name: aspects
    when: &aspects {min_aspects: 2, max_classes: 15}
    sample: 10000
    features: *single
    classifier: {aspects: {}}
  - name: aspect characters
    when: {<<: *aspects, max_characters: 2000000}
    features: {words+chars: {words: {ngrams: 1-1, edges: true}, chars: {ngrams: 2-5}}}
    classifier: {aspects: {C: 2}}
  - name: plain words
    text: {}
    weighting: {presence: {}}
    classifier: {linear-svm: {C: 0.02, class_weight: balanced}}
  - name: each text
    fields: each-text
    when: {min_texts: 2}
    classifier: &mild {nb-svm: {C: 0.5, bayes: 0.5, class_weight: balanced}}
  - name: characters
    when: &not-huge {max_characters: 8000000}
    text: {}
    features: {chars: {ngrams: 2-5}}
    weighting: &shared {tfidf: {sublinear: true, min_df: 2}}
    classifier: *nb
  - name: character bayes
    when: *not-huge
    text: {}
    features: {chars: {ngrams: 2-5}}
    weighting: *shared
    classifier: {complement-bayes: {alpha: 0.3}}
  - name: topic bayes
    text: {stem: true, slang: true, stop_words: drop, punctuation: drop}
    features: *single
    classifier: {complement-bayes: {alpha: 0.5}}
  - name: opening
    features: {words: {ngrams: 1-2, edges: true, window: 6}}
    classifier: *mild
  - name: ending
    features: {words: {ngrams: 1-2, edges: true, window: -10}}
    classifier: *mild
  - name: word boosting
    when: {max_classes: 15}
    sample: 10000
    features: *single
    weighting: {presence: {min_df: 5, max_features: 1500}}
    classifier:
      lightgbm: {n_estimators: 40, learning_rate: 0.3, num_leaves: 12, colsample: 0.3, reg_lambda: 1, min_child_samples: 5}
  - name: table
    fields: table
    classifier: {lightgbm: {num_leaves: 12, learning_rate: 0.08, reg_lambda: 1}}

  # The default encoder for the texts' language takes all the time that it needs.
  - name: encoder
    classifier: {fine-tune: {}}
  - name: small encoder
    classifier:
      fine-tune: {model: &small sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2}

  - name: meaning
    features: &embeddings {embeddings: {model: *small}}
    classifier: {softmax: {C: 5}}
  - name: meaning and stems
    features: &both
      embeddings+words:
        <<: *embeddings
        words: *pairs
    classifier: {linear-svm: {C: 0.3, class_weight: balanced}}
  - name: meaning kernel
    sample: 12000
    features: *embeddings
    classifier: {svm: {C: 2, class_weight: balanced}}

pipelines:
  - name: encoder
    classifier: fine-tune
  - name: meaning
    features: *embeddings
    classifier: softmax
  - name: meaning and stems
    features: *both
    classifier: [linear-svm, logistic]
  - name: stems
    classifier: [nb-svm, linear-svm]

ensembles:
  - {head: blend, thresholds: prior}
  - {head: pool, thresholds: prior}
