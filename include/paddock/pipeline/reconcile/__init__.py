"""The steps of `reconcile`, which repairs what crashes have left behind."""
