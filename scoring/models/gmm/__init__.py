"""The "paper" model: the GMM-HMM of Cucchiarini, Strik and Boves (2000), section 2.4."""
