package pgaq.jms;

import java.sql.Connection;
import java.sql.SQLException;

/**
 * A database transaction that somebody else commits, such as a transaction manager. While there is one, a session
 * sends and receives in it.
 *
 * @see PgaqConnectionFactory#setOuterTransactions
 */
public interface OuterTransaction {
    /** The reason for a rollback, if nobody has given one. */
    String ROLLED_BACK = "the transaction was rolled back";

    /** The transaction's connection, with autocommit off. The session does not close it. */
    Connection connection() throws SQLException;

    /** Has the listener called once, when the transaction has ended. */
    void afterCompletion(Listener listener);

    /** A session was told to roll back, so the transaction must not commit. */
    void setRollbackOnly(String reason);

    /** Hears how a transaction has ended. */
    interface Listener {
        /**
         * After a rollback, this records the failure of the messages that were received.
         *
         * @param failure why it was rolled back, or null if it has committed
         * @param idle a connection with no transaction open, or null to have one taken from the data source
         */
        void completed(String failure, Connection idle);
    }

    /** Finds the calling thread's transaction. It is asked at each send and receive. */
    interface Finder {
        Finder NONE = sessionIsTransacted -> null;

        /** Null if there is none, or if a session of this kind is not to join it. */
        OuterTransaction current(boolean sessionIsTransacted) throws SQLException;
    }
}
