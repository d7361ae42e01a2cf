"""The stored form that the linear and the additive model share: a sum of terms."""
