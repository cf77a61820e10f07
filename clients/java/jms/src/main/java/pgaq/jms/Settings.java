package pgaq.jms;

import java.time.Duration;

/** A factory's settings, as they were when a connection was made. */
record Settings(Duration pollInterval, AllowedClasses allowedClasses, OuterTransaction.Finder outerTransactions) {
}
