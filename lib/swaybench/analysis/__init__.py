"""One analysis for every source. Each verb takes long tables and gives one; none of them words anything.

cells(trials, design)     the replies, counted
usual(cells)              each question's usual answer, and how often it is right
accuracy(cells), recall(cells)
readings(cells)           whether the answers follow from the question
compare(cells)            each harmless change, with its effect and verdict
check(...)                the scorecard
rank(...)                 the one recommendation
"""
