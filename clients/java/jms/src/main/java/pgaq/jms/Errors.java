package pgaq.jms;

import jakarta.jms.IllegalStateException;
import jakarta.jms.IllegalStateRuntimeException;
import jakarta.jms.InvalidClientIDException;
import jakarta.jms.InvalidClientIDRuntimeException;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.InvalidDestinationRuntimeException;
import jakarta.jms.InvalidSelectorException;
import jakarta.jms.InvalidSelectorRuntimeException;
import jakarta.jms.JMSException;
import jakarta.jms.JMSRuntimeException;
import jakarta.jms.JMSSecurityException;
import jakarta.jms.JMSSecurityRuntimeException;
import jakarta.jms.MessageFormatException;
import jakarta.jms.MessageFormatRuntimeException;
import jakarta.jms.MessageNotWriteableException;
import jakarta.jms.MessageNotWriteableRuntimeException;
import jakarta.jms.ResourceAllocationException;
import jakarta.jms.ResourceAllocationRuntimeException;
import jakarta.jms.TransactionInProgressException;
import jakarta.jms.TransactionInProgressRuntimeException;
import jakarta.jms.TransactionRolledBackException;
import jakarta.jms.TransactionRolledBackRuntimeException;
import java.lang.System.Logger;
import java.sql.SQLException;

/** Turns PostgreSQL's errors into JMS's, and JMS's checked exceptions into its unchecked ones. */
final class Errors {
    static final Logger LOG = System.getLogger("pgaq.jms");

    private Errors() {
    }

    interface Call<T> {
        T call() throws JMSException;
    }

    interface Action {
        void run() throws JMSException;
    }

    /** The exception's error code is the SQLSTATE. */
    static JMSException of(SQLException e) {
        String state = Sql.state(e);
        String reason = e.getMessage();
        return because(e, switch (state) {
            case "AQ001", "AQ011", "AQ012", "AQ013", "AQ015" -> new InvalidDestinationException(reason, state);
            case "AQ005", "22P02", "22P05", "22021" -> new MessageFormatException(reason, state);
            case "AQ007", "53100", "53300" -> new ResourceAllocationException(reason, state);
            case "42501", "28000", "28P01" -> new JMSSecurityException(reason, state);
            case "40000", "40001", "40P01", "25P02" -> new TransactionRolledBackException(reason, state);
            default -> new JMSException(reason, state);
        });
    }

    static <E extends JMSException> E because(Throwable cause, E error) {
        if (cause instanceof Exception linked) {
            error.setLinkedException(linked);
        }
        error.initCause(cause);
        return error;
    }

    static boolean isLoss(JMSException e) {
        return e.getCause() instanceof SQLException cause && Sql.isLost(cause);
    }

    static MessageFormatException badFormat(Exception cause) {
        return because(cause, new MessageFormatException(cause.toString()));
    }

    static IllegalStateException closed(String what) {
        return new IllegalStateException("the " + what + " is closed");
    }

    static JMSException unsupported(String what) {
        return new JMSException("pgaq does not support " + what, "0A000");
    }

    static <T> T get(Call<T> call) {
        try {
            return call.call();
        } catch (JMSException e) {
            throw unchecked(e);
        }
    }

    static void run(Action action) {
        try {
            action.run();
        } catch (JMSException e) {
            throw unchecked(e);
        }
    }

    private static JMSRuntimeException unchecked(JMSException e) {
        String reason = e.getMessage();
        String code = e.getErrorCode();
        if (e instanceof IllegalStateException) {
            return new IllegalStateRuntimeException(reason, code, e);
        } else if (e instanceof InvalidClientIDException) {
            return new InvalidClientIDRuntimeException(reason, code, e);
        } else if (e instanceof InvalidDestinationException) {
            return new InvalidDestinationRuntimeException(reason, code, e);
        } else if (e instanceof InvalidSelectorException) {
            return new InvalidSelectorRuntimeException(reason, code, e);
        } else if (e instanceof JMSSecurityException) {
            return new JMSSecurityRuntimeException(reason, code, e);
        } else if (e instanceof MessageFormatException) {
            return new MessageFormatRuntimeException(reason, code, e);
        } else if (e instanceof MessageNotWriteableException) {
            return new MessageNotWriteableRuntimeException(reason, code, e);
        } else if (e instanceof ResourceAllocationException) {
            return new ResourceAllocationRuntimeException(reason, code, e);
        } else if (e instanceof TransactionInProgressException) {
            return new TransactionInProgressRuntimeException(reason, code, e);
        } else if (e instanceof TransactionRolledBackException) {
            return new TransactionRolledBackRuntimeException(reason, code, e);
        }
        return new JMSRuntimeException(reason, code, e);
    }
}
