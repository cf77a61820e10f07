package pgaq.jms;

import jakarta.jms.TextMessage;

/**
 * A value of a composite type or of jsonb, which takes the place of Oracle's {@code AdtMessage}.
 *
 * <p>Its text is the value as JSON, and {@code getBody(Order.class)} maps that to a record or class with Jackson.
 * The field {@code order_id} is {@code orderId} in Java. Make one with {@link PgaqSession#createRecordMessage}.
 */
public interface RecordMessage extends TextMessage {
}
