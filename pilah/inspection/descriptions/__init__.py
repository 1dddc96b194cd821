"""What a saved model does, in the columns, categories and units of the file that it learnt from.

`features` traces each input of a classifier back to a column or a term. `trees`, `odds` and `words`
read a classifier in those terms, and `members` chooses among them. All work from the model alone,
and add row counts, intervals and spellings if they are given its `TrainingRows`.
"""
