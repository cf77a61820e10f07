package pgaq.jms;

import jakarta.jms.Topic;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/** A JMS topic: the pgaq queue of this name, which has several consumers. */
public class PgaqTopic implements Topic, Serializable {
    private static final long serialVersionUID = 1L;

    private final String name;
    private final String[] recipients;

    public PgaqTopic(String name) {
        this(name, new String[0]);
    }

    private PgaqTopic(String name, String[] recipients) {
        this.name = Objects.requireNonNull(name, "a topic needs a name");
        this.recipients = recipients;
    }

    /** The topic as a destination whose messages go to these consumers, in place of its subscribers. */
    public PgaqTopic withRecipients(String... consumers) {
        return new PgaqTopic(name, consumers.clone());
    }

    public List<String> getRecipients() {
        return List.of(recipients);
    }

    @Override
    public String getTopicName() {
        return name;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof PgaqTopic topic && name.equals(topic.name)
                && Arrays.equals(recipients, topic.recipients);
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
