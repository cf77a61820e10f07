package pgaq.jms;

import java.sql.Connection;
import java.sql.SQLException;

/**
 * Something that is a JMS connection's for as long as one database session holds it, so that a crash frees it.
 *
 * @param lockName the name that it locks, or null for a temporary queue or subscriber
 */
record Hold(String lockName, boolean exclusive, String queue, boolean isTopic, String consumer, String rule) {
    /** The key of the advisory lock on a name. */
    static final String LOCK_KEY = "hashtextextended('pgaq-jms ' || ?, 0)";

    static Hold clientId(String clientId) {
        return new Hold("client " + clientId, true, null, false, null, null);
    }

    /** Shared by the consumers of a durable subscription. */
    static Hold subscription(String clientId, String name) {
        return new Hold("subscription " + identity(clientId, name), false, null, false, null, null);
    }

    static Hold temporaryQueue(String name, boolean isTopic) {
        return new Hold(null, false, name, isTopic, null, null);
    }

    static Hold temporarySubscriber(String topic, String name, String rule) {
        return new Hold(null, false, topic, true, name, rule);
    }

    /** A text that differs for any two subscriptions. */
    static String identity(String clientId, String name) {
        return clientId == null ? ":" + name : clientId.length() + ":" + clientId + name;
    }

    boolean isTemporary() {
        return lockName == null;
    }

    /** False if another connection has it to itself. */
    boolean acquire(Connection jdbc) throws SQLException {
        if (exclusive) {
            return Sql.test(jdbc, "select pg_try_advisory_lock(" + LOCK_KEY + ")", lockName);
        } else if (!isTemporary()) {
            Sql.run(jdbc, "select pg_advisory_lock_shared(" + LOCK_KEY + ")", lockName);
        } else if (consumer == null) {
            Sql.run(jdbc, "select pgaq.create_temporary_queue(?, ?)", queue, isTopic);
        } else {
            Sql.run(jdbc, "select pgaq.subscribe_temporary(?, ?, ?::text)", queue, consumer, rule);
        }
        return true;
    }

    Void release(Connection jdbc) throws SQLException {
        if (isTemporary()) {
            return Sql.run(jdbc, "select pgaq.release_temporary(?, ?::text)", queue, consumer);
        }
        String unlock = exclusive ? "pg_advisory_unlock" : "pg_advisory_unlock_shared";
        return Sql.run(jdbc, "select " + unlock + "(" + LOCK_KEY + ")", lockName);
    }
}
