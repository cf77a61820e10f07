package pgaq.jms;

import jakarta.jms.CompletionListener;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.JMSProducer;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import java.io.Serializable;
import java.util.Collections;
import java.util.Map;
import java.util.Set;

/** The simplified API's producer: a classic one, and the fields and properties to put on each message. */
final class PgaqContextProducer implements JMSProducer {
    private final PgaqSession session;
    private final PgaqProducer producer;
    private final PgaqMessage template = new PgaqMessage();
    private CompletionListener completionListener;

    PgaqContextProducer(PgaqSession session) {
        this.session = session;
        this.producer = new PgaqProducer(session, null);
    }

    private void applyTemplate(Message message) throws JMSException {
        for (Map.Entry<String, Object> property : template.properties().entrySet()) {
            message.setObjectProperty(property.getKey(), property.getValue());
        }
        if (template.getJMSCorrelationID() != null) {
            message.setJMSCorrelationID(template.getJMSCorrelationID());
        }
        if (template.getJMSType() != null) {
            message.setJMSType(template.getJMSType());
        }
        if (template.getJMSReplyTo() != null) {
            message.setJMSReplyTo(template.getJMSReplyTo());
        }
    }

    @Override
    public JMSProducer send(Destination destination, Message message) {
        Errors.run(() -> {
            applyTemplate(PgaqProducer.requireMessage(message));
            if (completionListener == null) {
                producer.send(destination, message);
            } else {
                producer.send(destination, message, completionListener);
            }
        });
        return this;
    }

    @Override
    public JMSProducer send(Destination destination, String body) {
        return send(destination, new PgaqTextMessage(body));
    }

    @Override
    public JMSProducer send(Destination destination, Map<String, Object> body) {
        MapMessage message = new PgaqMapMessage(Map.of());
        if (body != null) {
            body.forEach((name, value) -> Errors.run(() -> message.setObject(name, value)));
        }
        return send(destination, message);
    }

    @Override
    public JMSProducer send(Destination destination, byte[] body) {
        return send(destination, new PgaqBytesMessage(body == null ? new byte[0] : body));
    }

    @Override
    public JMSProducer send(Destination destination, Serializable body) {
        return send(destination, Errors.get(() -> session.createObjectMessage(body)));
    }

    @Override
    public JMSProducer setAsync(CompletionListener listener) {
        completionListener = listener;
        return this;
    }

    @Override
    public CompletionListener getAsync() {
        return completionListener;
    }

    @Override
    public JMSProducer setDisableMessageID(boolean value) {
        Errors.run(() -> producer.setDisableMessageID(value));
        return this;
    }

    @Override
    public boolean getDisableMessageID() {
        return Errors.get(producer::getDisableMessageID);
    }

    @Override
    public JMSProducer setDisableMessageTimestamp(boolean value) {
        Errors.run(() -> producer.setDisableMessageTimestamp(value));
        return this;
    }

    @Override
    public boolean getDisableMessageTimestamp() {
        return Errors.get(producer::getDisableMessageTimestamp);
    }

    @Override
    public JMSProducer setDeliveryMode(int value) {
        Errors.run(() -> producer.setDeliveryMode(value));
        return this;
    }

    @Override
    public int getDeliveryMode() {
        return Errors.get(producer::getDeliveryMode);
    }

    @Override
    public JMSProducer setPriority(int value) {
        Errors.run(() -> producer.setPriority(value));
        return this;
    }

    @Override
    public int getPriority() {
        return Errors.get(producer::getPriority);
    }

    @Override
    public JMSProducer setTimeToLive(long value) {
        Errors.run(() -> producer.setTimeToLive(value));
        return this;
    }

    @Override
    public long getTimeToLive() {
        return Errors.get(producer::getTimeToLive);
    }

    @Override
    public JMSProducer setDeliveryDelay(long value) {
        Errors.run(() -> producer.setDeliveryDelay(value));
        return this;
    }

    @Override
    public long getDeliveryDelay() {
        return Errors.get(producer::getDeliveryDelay);
    }

    @Override
    public JMSProducer setJMSCorrelationID(String value) {
        template.setJMSCorrelationID(value);
        return this;
    }

    @Override
    public String getJMSCorrelationID() {
        return template.getJMSCorrelationID();
    }

    @Override
    public JMSProducer setJMSCorrelationIDAsBytes(byte[] value) {
        template.setJMSCorrelationIDAsBytes(value);
        return this;
    }

    @Override
    public byte[] getJMSCorrelationIDAsBytes() {
        return template.getJMSCorrelationIDAsBytes();
    }

    @Override
    public JMSProducer setJMSType(String value) {
        template.setJMSType(value);
        return this;
    }

    @Override
    public String getJMSType() {
        return template.getJMSType();
    }

    @Override
    public JMSProducer setJMSReplyTo(Destination value) {
        template.setJMSReplyTo(value);
        return this;
    }

    @Override
    public Destination getJMSReplyTo() {
        return template.getJMSReplyTo();
    }

    @Override
    public JMSProducer clearProperties() {
        template.clearProperties();
        return this;
    }

    @Override
    public boolean propertyExists(String name) {
        return template.propertyExists(name);
    }

    @Override
    public Set<String> getPropertyNames() {
        return Collections.unmodifiableSet(template.properties().keySet());
    }

    @Override
    public JMSProducer setProperty(String name, Object value) {
        Errors.run(() -> template.setObjectProperty(name, value));
        return this;
    }

    @Override
    public Object getObjectProperty(String name) {
        return template.getObjectProperty(name);
    }

    @Override
    public JMSProducer setProperty(String name, boolean value) {
        return setProperty(name, (Object) value);
    }

    @Override
    public boolean getBooleanProperty(String name) {
        return Errors.get(() -> template.getBooleanProperty(name));
    }

    @Override
    public JMSProducer setProperty(String name, byte value) {
        return setProperty(name, (Object) value);
    }

    @Override
    public byte getByteProperty(String name) {
        return Errors.get(() -> template.getByteProperty(name));
    }

    @Override
    public JMSProducer setProperty(String name, short value) {
        return setProperty(name, (Object) value);
    }

    @Override
    public short getShortProperty(String name) {
        return Errors.get(() -> template.getShortProperty(name));
    }

    @Override
    public JMSProducer setProperty(String name, int value) {
        return setProperty(name, (Object) value);
    }

    @Override
    public int getIntProperty(String name) {
        return Errors.get(() -> template.getIntProperty(name));
    }

    @Override
    public JMSProducer setProperty(String name, long value) {
        return setProperty(name, (Object) value);
    }

    @Override
    public long getLongProperty(String name) {
        return Errors.get(() -> template.getLongProperty(name));
    }

    @Override
    public JMSProducer setProperty(String name, float value) {
        return setProperty(name, (Object) value);
    }

    @Override
    public float getFloatProperty(String name) {
        return Errors.get(() -> template.getFloatProperty(name));
    }

    @Override
    public JMSProducer setProperty(String name, double value) {
        return setProperty(name, (Object) value);
    }

    @Override
    public double getDoubleProperty(String name) {
        return Errors.get(() -> template.getDoubleProperty(name));
    }

    @Override
    public JMSProducer setProperty(String name, String value) {
        return setProperty(name, (Object) value);
    }

    @Override
    public String getStringProperty(String name) {
        return Errors.get(() -> template.getStringProperty(name));
    }
}
