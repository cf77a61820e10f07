package pgaq.jms;

import jakarta.jms.JMSException;
import jakarta.jms.TransactionInProgressException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;

/** A session's connection as the application gets it. Ending its transaction goes through the session. */
final class LentConnection {
    private LentConnection() {
    }

    static Connection of(Connection jdbc, PgaqSession session) {
        return (Connection) Proxy.newProxyInstance(LentConnection.class.getClassLoader(),
                new Class<?>[] {Connection.class}, (proxy, method, arguments) -> {
                    try {
                        if (arguments == null && endsTransaction(method.getName(), session)) {
                            return null;
                        } else if ("setAutoCommit".equals(method.getName()) && (Boolean) arguments[0]) {
                            throw new SQLException("autocommit would acknowledge the session's messages", "25000");
                        } else if ("equals".equals(method.getName())) {
                            return proxy == arguments[0];
                        }
                        return method.invoke(jdbc, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    } catch (JMSException e) {
                        throw new SQLException(e.getMessage(), e.getErrorCode(), e);
                    }
                });
    }

    /** Handles the method if it is one that would end the transaction. */
    private static boolean endsTransaction(String method, PgaqSession session) throws JMSException {
        if ("close".equals(method)) {
            return true;
        } else if (!"commit".equals(method) && !"rollback".equals(method)) {
            return false;
        } else if (session.database().isInOuterTransaction()) {
            throw new TransactionInProgressException("the transaction manager ends this transaction", "2D000");
        } else if ("commit".equals(method)) {
            session.commit();
        } else {
            session.rollback();
        }
        return true;
    }
}
