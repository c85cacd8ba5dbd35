"""Phone-level HMM graphs, Viterbi search, and forced alignment."""
