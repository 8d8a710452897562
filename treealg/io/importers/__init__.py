"""Other libraries' fitted models as treealg's. None of those libraries is ever imported.

One file for each library says what its model means, as a `Reading`. The rest is common to all:
`questions` restates the splits in terms of the user's columns, `probes` checks the result against
the model, and `building` makes the trees.
"""
