package pgaq.jms;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import java.util.HashMap;
import java.util.Map;
import org.springframework.jms.connection.SingleConnectionFactory;

/**
 * The JMS connection that a factory's listener containers share. A JMS connection keeps one of the pool's connections
 * for notifications, so with one each, ten listeners would empty a pool of the usual size.
 */
final class ListenerConnection {
    private static final Map<PgaqListenerContainer, SingleConnectionFactory> IN_USE = new HashMap<>();

    private ListenerConnection() {
    }

    /** To stop what this gives stops only the container's share, and to close it does no more. */
    static Connection join(PgaqConnectionFactory factory, PgaqListenerContainer container) throws JMSException {
        SingleConnectionFactory shared;
        synchronized (IN_USE) {
            shared = IN_USE.values().stream().filter(used -> used.getTargetConnectionFactory() == factory).findAny()
                    .orElseGet(() -> new SingleConnectionFactory(factory));
            IN_USE.put(container, shared);
        }
        return shared.createConnection();
    }

    /** The last to leave closes the connection. */
    static void leave(PgaqListenerContainer container) {
        SingleConnectionFactory shared;
        synchronized (IN_USE) {
            shared = IN_USE.remove(container);
            if (shared == null || IN_USE.containsValue(shared)) {
                return;
            }
        }
        shared.destroy();
    }
}
