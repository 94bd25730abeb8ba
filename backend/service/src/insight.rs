//! Looking into the queue, the policy and the estimator.
