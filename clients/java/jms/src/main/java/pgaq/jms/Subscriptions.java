package pgaq.jms;

import jakarta.jms.IllegalStateException;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.InvalidSelectorException;
import jakarta.jms.JMSException;
import jakarta.jms.Topic;
import java.sql.Connection;
import java.sql.SQLException;

/** Finds or makes the pgaq subscriber behind each of JMS's kinds of subscription. */
final class Subscriptions {
    /** A consumer's source, and what it holds while it is open. */
    record Opened(Source source, Hold hold) {
    }

    /** What a durable subscription is made with. A consumer that asks for anything else replaces it. */
    private record Terms(String queue, String selector, boolean noLocal) {
    }

    private record Durable(String consumer, boolean shared, Terms terms) {
    }

    private final Watcher watcher;
    private final String clientId;
    private final String sender;

    Subscriptions(Watcher watcher, String clientId, String sender) {
        this.watcher = watcher;
        this.clientId = clientId;
        this.sender = sender;
    }

    Opened unshared(QueueInfo queue, Topic topic, Selector selector, boolean noLocal) throws JMSException {
        return temporary(queue, topic, Destinations.temporaryName(), rule(queue, selector, noLocal));
    }

    Opened shared(QueueInfo queue, Topic topic, String name, Selector selector) throws JMSException {
        String consumer = Destinations.TEMPORARY + Hold.identity(clientId, name);
        String rule = rule(queue, selector, false);
        return watcher.call(jdbc -> {
            Watcher.sweep(jdbc);
            if (Sql.test(jdbc, "select exists (select from pgaq.subscribers "
                    + "where name = ? and (queue, rule) is distinct from (?, ?::text))",
                    consumer, queue.name(), rule)) {
                throw new JMSException("the subscription " + name + " is in use with another topic or selector");
            }
            return temporary(queue, topic, consumer, rule);
        });
    }

    private Opened temporary(QueueInfo queue, Topic topic, String consumer, String rule) throws JMSException {
        Hold hold = Hold.temporarySubscriber(queue.name(), consumer, rule);
        watcher.acquire(hold);
        return new Opened(Source.of(queue, topic, consumer, Selector.NONE), hold);
    }

    Opened durable(QueueInfo queue, Topic topic, String name, boolean shared, Selector selector, boolean noLocal)
            throws JMSException {
        String rule = rule(queue, selector, noLocal);
        Terms terms = new Terms(queue.name(), selector.text(), noLocal);
        return watcher.call(jdbc -> {
            // 1. A subscriber that was declared in SQL is used as it is.
            String declared = find(jdbc, name) == null ? declared(jdbc, queue, name) : null;
            if (declared != null) {
                return new Opened(Source.of(queue, topic, declared, selector), null);
            } else if (!shared && clientId == null) {
                throw new IllegalStateException("the topic has no subscriber " + name
                        + ", and making an unshared durable one needs a client id");
            }

            // 2. Keep others from removing the subscription, and then make it or bring it up to date.
            Hold hold = Hold.subscription(clientId, name);
            boolean usedHere = watcher.acquire(hold) > 1;
            try {
                Durable existing = find(jdbc, name);
                if (existing == null || replace(jdbc, name, existing, shared, terms, usedHere)) {
                    Sql.retrying(jdbc, same -> Sql.run(same,
                            "select pgaq.subscribe_jms(?, ?, ?::text, ?, ?::text, ?, ?::text)",
                            queue.name(), name, clientId, shared, selector.text(), noLocal, rule));
                    existing = find(jdbc, name);
                }
                if (existing == null || !existing.terms().equals(terms)) {
                    throw new JMSException("another connection has the subscription " + name + " on other terms");
                }
                return new Opened(Source.of(queue, topic, existing.consumer(), Selector.NONE), hold);
            } catch (SQLException | JMSException e) {
                watcher.release(hold);
                throw e;
            }
        });
    }

    /** Removes a subscription that is not as it is wanted, and says whether it did. */
    private boolean replace(Connection jdbc, String name, Durable existing, boolean shared, Terms wanted,
            boolean usedHere) throws SQLException, JMSException {
        if (existing.shared() != shared) {
            throw new JMSException("the subscription " + name + " is " + (shared ? "not shared" : "shared"));
        } else if (usedHere && !shared) {
            throw inUse(name);
        } else if (existing.terms().equals(wanted)) {
            return false;
        }
        remove(jdbc, name, existing, usedHere);
        return true;
    }

    void unsubscribe(String name) throws JMSException {
        watcher.call(jdbc -> {
            Durable existing = find(jdbc, name);
            if (existing == null) {
                throw new InvalidDestinationException("JMS has made no durable subscription " + name);
            }
            Hold hold = Hold.subscription(clientId, name);
            boolean usedHere = watcher.acquire(hold) > 1;
            watcher.release(hold);
            remove(jdbc, name, existing, usedHere);
            return null;
        });
    }

    private void remove(Connection jdbc, String name, Durable durable, boolean usedHere)
            throws SQLException, JMSException {
        String sql = "select true, pgaq.unsubscribe(?, ?) where pg_try_advisory_xact_lock(" + Hold.LOCK_KEY + ")";
        if (usedHere || !Sql.retrying(jdbc, same -> Sql.test(same, sql,
                durable.terms().queue(), durable.consumer(), Hold.subscription(clientId, name).lockName()))) {
            throw inUse(name);
        }
    }

    private Durable find(Connection jdbc, String name) throws SQLException {
        return Sql.first(jdbc, """
                select consumer, shared, queue, selector, no_local from pgaq.jms_subscriptions
                where name = ? and client_id is not distinct from ?::text""",
                row -> new Durable(row.getString(1), row.getBoolean(2),
                        new Terms(row.getString(3), row.getString(4), row.getBoolean(5))),
                name, clientId);
    }

    private static String declared(Connection jdbc, QueueInfo queue, String name) throws SQLException {
        return Sql.first(jdbc, """
                select name from pgaq.subscribers s
                where queue = ? and name in (?, ?) and subscribed and address is null and not exists (
                  select from pgaq.jms_subscriptions j where (j.queue, j.consumer) = (s.queue, s.name))
                order by name = ? desc""",
                row -> row.getString(1), queue.name(), name, OracleNames.alternativeTo(name), name);
    }

    private String rule(QueueInfo queue, Selector selector, boolean noLocal) throws InvalidSelectorException {
        String rule = selector.rule(queue.format());
        if (!noLocal) {
            return rule;
        }
        String notLocal = "headers ->> '" + Headers.SENDER + "' is distinct from " + Selector.literal(sender);
        return rule == null ? notLocal : notLocal + " and " + rule;
    }

    private static JMSException inUse(String name) {
        return new IllegalStateException("the subscription " + name + " has a consumer");
    }
}
