//! How well the policy and the estimator are doing.
