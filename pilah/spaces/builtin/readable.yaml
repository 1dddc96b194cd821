description: >
  One small tree or one sparse logistic regression, which `pilah explain` prints. The search
  then runs auto on the same folds, and says what reading the model costs.

defaults: {one_split_above: 30000}

# Without this line, all of --time goes to the models below.
against: auto

# A term is a word or a pair of words that a text has or lacks, so its odds ratio is a plain fact.
fields: all
text: {slang: true, negation: true}
features: {words: {ngrams: 1-1}}
weighting: {presence: {min_df: 3}}
encoding: {onehot: {}}
sample: 30000

# Smallest first, since the earlier of two equal trials wins.
start:
  - name: tree
    when: &table {max_texts: 0}
    classifier: {cart: {leaves: [4, 8]}}
  - name: odds
    when: *table
    selector: {lasso: {k: [6, 12]}}
    classifier: {softmax: {C: 10}}
  - name: tree
    when: *table
    classifier: {cart: {leaves: 16}}
  - name: words
    when: &text {min_texts: 1}
    fields: joined
    selector: {lasso: {k: [100, 300]}}
    classifier: {softmax: {}}
  - name: words
    when: *text
    selector: {lasso: {k: 300}}
    classifier: {softmax: {}}
  - name: word tree
    when: *text
    classifier: {cart: {leaves: 16}}
  - name: table tree
    when: &both {min_texts: 1, min_table_columns: 1}
    fields: table
    classifier: {cart: {leaves: 16}}
  - name: table odds
    when: *both
    fields: table
    selector: {lasso: {k: 12}}
    classifier: {softmax: {}}

pipelines:
  - name: tree
    when: *table
    classifier: &trees {cart: {leaves: [3, 4, 6, 8, 12, 16], min_leaf: [5, 20]}}
  - name: odds
    when: *table
    selector: &few {lasso: {k: [3, 6, 12, 20]}}
    classifier: &logistic {softmax: {C: [0.1, 1, 10, 1000]}}
  - name: words
    when: *text
    fields: [joined, all]
    text: {stem: [false, true], slang: true, negation: true}
    features: {words: {ngrams: [1-1, 1-2]}}
    selector: {lasso: {k: [100, 300]}}
    classifier: {softmax: {C: [0.3, 1, 3]}}
  - name: table tree
    when: *both
    fields: table
    classifier: *trees
  - name: table odds
    when: *both
    fields: table
    selector: *few
    classifier: *logistic

# This head combines nothing. It moves one model's thresholds towards its rarer classes.
ensembles:
  - {head: temperature, thresholds: prior}
