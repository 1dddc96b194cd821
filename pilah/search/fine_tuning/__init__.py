"""Fine-tuned encoders as trials. They cost too much to be fitted afresh on every split.

One is fitted on the first fold. That fit is kept, and trained further on the fold's validation rows
to be judged on the holdout, and then on the holdout's rows to be used. So no row is learnt before
it has been predicted, and all the fits together cost little more than one.
"""
