package pgaq.jms;

import jakarta.jms.IllegalStateException;
import java.util.Locale;

/** The interface through which a connection was made. JMS forbids a QueueSession topics, and the reverse. */
enum Domain {
    QUEUES, TOPICS, BOTH;

    void require(Domain wanted) throws IllegalStateException {
        if (this != BOTH && this != wanted) {
            throw new IllegalStateException("this is for " + name().toLowerCase(Locale.ROOT) + " only");
        }
    }
}
