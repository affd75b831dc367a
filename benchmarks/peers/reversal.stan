// reversal.two-rates-sticky with Trialrig's priors: non-centred, and vectorised over people.
data {
  int<lower=1> N, T;
  array[T] vector[N] choice, reward;
}
transformed data {
  // Everything that the data alone decide is worked out once.
  array[T] vector[N] last;
  array[T, N] int chose_2;
  for (t in 1:T) {
    last[t] = t == 1 ? rep_vector(0, N) : 2 * choice[t - 1] - 1;
    for (n in 1:N) chose_2[t, n] = choice[t, n] > 0.5;
  }
}
parameters {
  real<lower=0, upper=1> mean_alpha_rew, mean_alpha_pun;
  real<lower=0> mean_tau_reinf;
  real mean_tau_stick;
  vector<lower=0>[4] spread;
  vector[N] z_rew, z_pun, z_reinf, z_stick;
}
transformed parameters {
  vector[N] alpha_rew = inv_logit(logit(mean_alpha_rew) + spread[1] * z_rew);
  vector[N] alpha_pun = inv_logit(logit(mean_alpha_pun) + spread[2] * z_pun);
  vector[N] tau_reinf = mean_tau_reinf * exp(spread[3] * z_reinf);
  vector[N] tau_stick = mean_tau_stick + spread[4] * z_stick;
}
model {
  vector[N] value_1 = rep_vector(0, N);
  vector[N] value_2 = rep_vector(0, N);
  mean_alpha_rew ~ beta(1.2, 1.2);
  mean_alpha_pun ~ beta(1.2, 1.2);
  mean_tau_reinf ~ gamma(4.82, 0.88);
  mean_tau_stick ~ std_normal();
  spread ~ std_normal();
  z_rew ~ std_normal();
  z_pun ~ std_normal();
  z_reinf ~ std_normal();
  z_stick ~ std_normal();
  for (t in 1:T) {
    chose_2[t] ~ bernoulli_logit(tau_reinf .* (value_2 - value_1) + tau_stick .* last[t]);
    vector[N] rate = alpha_rew .* reward[t] + alpha_pun .* (1 - reward[t]);
    value_1 = value_1 + (1 - choice[t]) .* rate .* (reward[t] - value_1);
    value_2 = value_2 + choice[t] .* rate .* (reward[t] - value_2);
  }
}
