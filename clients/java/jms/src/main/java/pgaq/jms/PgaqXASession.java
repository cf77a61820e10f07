package pgaq.jms;

import jakarta.jms.JMSException;
import jakarta.jms.Session;
import jakarta.jms.TransactionInProgressException;
import jakarta.jms.XASession;
import javax.transaction.xa.XAResource;

/** Outside a global transaction it acknowledges automatically. */
final class PgaqXASession extends PgaqSession implements XASession {
    private final XaBranch branch;

    PgaqXASession(PgaqConnection connection, XaBranch branch) {
        super(connection, AUTO_ACKNOWLEDGE, branch::ifActive);
        this.branch = branch;
    }

    @Override
    public Session getSession() throws JMSException {
        requireOpen();
        return this;
    }

    @Override
    public XAResource getXAResource() {
        return branch;
    }

    @Override
    public boolean getTransacted() throws JMSException {
        requireOpen();
        return true;
    }

    @Override
    public void commit() throws JMSException {
        throw new TransactionInProgressException("the transaction manager commits an XA session");
    }

    @Override
    public void rollback(String reason) throws JMSException {
        throw new TransactionInProgressException("the transaction manager rolls an XA session back");
    }

    @Override
    public void close() throws JMSException {
        super.close();
        branch.close();
    }
}
