CREATE TABLE dim_customer (
    customer_key integer PRIMARY KEY,
    customer_id integer NOT NULL,
    name varchar(40),
    city varchar(40),
    valid_from date NOT NULL,
    valid_to date,
    is_current boolean NOT NULL
);

CREATE TABLE fact_sale (
    sale_id integer PRIMARY KEY,
    customer_key integer NOT NULL,
    amount numeric(12, 2),
    currency varchar(3) DEFAULT 'EUR'
);

CREATE TABLE rejected_sale (
    sale_id integer NOT NULL,
    reason varchar(80)
);
