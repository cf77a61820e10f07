package pgaq.jms;

import jakarta.jms.Queue;
import java.io.Serializable;
import java.util.Objects;

/** A JMS queue: the pgaq queue of this name. */
public class PgaqQueue implements Queue, Serializable {
    private static final long serialVersionUID = 1L;

    private final String name;

    public PgaqQueue(String name) {
        this.name = Objects.requireNonNull(name, "a queue needs a name");
    }

    @Override
    public String getQueueName() {
        return name;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof PgaqQueue queue && name.equals(queue.name);
    }

    @Override
    public int hashCode() {
        return name.hashCode();
    }

    @Override
    public String toString() {
        return name;
    }
}
