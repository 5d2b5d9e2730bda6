# The two papers' figures, as they print them.

# Giovannotti and Gammerman (2021), Table 1: macro F1, S and OF.
conformal:
  inductive_logit: [0.776, 0.305, 0.115]
  inductive_softmax: [0.776, 0.304, 0.114]
  mondrian_logit: [0.771, 0.317, 0.135]
  mondrian_softmax: [0.772, 0.317, 0.135]
  cross_logit: [0.787, 0.305, 0.113]
  cross_softmax: [0.788, 0.304, 0.111]
  mondrian_cross_logit: [0.792, 0.313, 0.127]
  mondrian_cross_softmax: [0.794, 0.311, 0.125]

# The rest is from Semantic Ontology for Paraphrase Classification.
splits: {official: 0.8922, paper: 0.8702, groups: null}

# Accuracy and five-class macro F1.
baselines:
  base: [0.8629, 0.7434]
  large: [0.8855, 0.7712]

# The shares on which PAWS agrees, NLI says entailment, and NLI says contradiction.
audit:
  precise: [0.9978, 0.9333, 0.0067]
  imprecise: [0.8973, 0.2587, 0.0414]
  relevant: [0.5767, 0.0303, 0.2061]
  contradiction: [0.6256, 0.0893, 0.4879]
  irrelevant: [1.0, 0.0, null]

explainer: {label_accuracy: null, loss: 0.9076, rouge1: 65.14, rouge2: 46.48, rougeL: 58.13, invents: null}
