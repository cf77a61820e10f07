package pgaq.jms;

import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.XAConnection;
import jakarta.jms.XAConnectionFactory;
import jakarta.jms.XAJMSContext;
import jakarta.jms.XASession;
import java.lang.System.Logger.Level;
import java.sql.SQLException;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.ConnectionEvent;
import javax.sql.ConnectionEventListener;
import javax.sql.XADataSource;
import javax.transaction.xa.XAResource;

/** A connection factory for two-phase commit. The server needs a {@code max_prepared_transactions} above 0. */
public class PgaqXAConnectionFactory extends PgaqConnectionFactory implements XAConnectionFactory {
    private final XADataSource source;

    public PgaqXAConnectionFactory(XADataSource source) {
        super((user, password) -> () -> plain(open(source, user, password)));
        this.source = Objects.requireNonNull(source, "the data source is null");
    }

    private static javax.sql.XAConnection open(XADataSource source, String user, String password) throws SQLException {
        return user == null ? source.getXAConnection() : source.getXAConnection(user, password);
    }

    /** An ordinary connection, for work outside global transactions. */
    private static java.sql.Connection plain(javax.sql.XAConnection physical) throws SQLException {
        physical.addConnectionEventListener(new ConnectionEventListener() {
            @Override
            public void connectionClosed(ConnectionEvent event) {
                try {
                    physical.close();
                } catch (SQLException e) {
                    Errors.LOG.log(Level.DEBUG, "could not close a connection", e);
                }
            }

            @Override
            public void connectionErrorOccurred(ConnectionEvent event) {
                // Whoever made the call gets the error, and closes the connection.
            }
        });
        return physical.getConnection();
    }

    @Override
    public XAConnection createXAConnection() throws JMSException {
        return createXAConnection(null, null);
    }

    @Override
    public XAConnection createXAConnection(String user, String password) throws JMSException {
        return prepare(new XaConnection(user, password));
    }

    @Override
    public XAJMSContext createXAContext() {
        return createXAContext(null, null);
    }

    @Override
    public XAJMSContext createXAContext(String user, String password) {
        return new XaContext(Errors.get(() -> prepare(new XaConnection(user, password))));
    }

    private final class XaConnection extends PgaqConnection implements XAConnection {
        private final String user;
        private final String password;

        XaConnection(String user, String password) {
            super(PgaqXAConnectionFactory.this, Domain.BOTH, user, password);
            this.user = user;
            this.password = password;
        }

        @Override
        public PgaqXASession createXASession() throws JMSException {
            use();
            try {
                return add(new PgaqXASession(this, new XaBranch(open(source, user, password))));
            } catch (SQLException e) {
                throw Errors.of(e);
            }
        }
    }

    private static final class XaContext extends PgaqContext implements XAJMSContext {
        XaContext(XaConnection connection) {
            super(connection, SESSION_TRANSACTED, new AtomicInteger());
        }

        @Override
        PgaqSession openSession(PgaqConnection on) throws JMSException {
            return ((XaConnection) on).createXASession();
        }

        @Override
        public JMSContext getContext() {
            return this;
        }

        @Override
        public XAResource getXAResource() {
            return ((XASession) getSession()).getXAResource();
        }
    }
}
