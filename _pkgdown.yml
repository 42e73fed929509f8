destination: site

template:
  bootstrap: 5

reference:
  - title: Learn from a data frame
    contents: [rlcs, predict.rlcs, rlcs_prepare, rlcs_mine, rlcs_compact, rlcs_agents, RLCS_hyperparameters]
  - title: Read a model
    contents: [print.rlcs, plot.rlcs, rlcs_rules, rlcs_explain, rlcs_importance, rlcs_model]
  - title: Learn from states
    desc: The interface of the original RLCS.
    contents: [rlcs_train_sl, rlcs_predict_sl, get_match_set, rlcs_rosetta_stone]
  - title: Reinforcement learning
    contents: [rlcs_train_rl, rlcs_evaluate_rl, rlcs_predict_rl, rlcs_maze]
  - title: Other packages and systems
    contents: [tidy.rlcs, rlcs_classifier, rlcs_to_sql, rlcs_write_json]
  - title: Data
    contents: [rlcs_examples, mnist_bin01_49b]

articles:
  - title: Articles
    navbar: ~
    contents: [RLCS, mining, mnist, agents, reinforcement, algorithm]
