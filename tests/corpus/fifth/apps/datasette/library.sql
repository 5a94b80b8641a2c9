create table authors (id integer primary key, name text, country text);
insert into authors values
  (1, 'Jane Austen', 'England'), (2, 'Mary Shelley', 'England'), (3, 'Jules Verne', 'France'),
  (4, 'Leo Tolstoy', 'Russia');
create table books (
  id integer primary key, title text, author_id integer references authors (id), year integer,
  genre text, copies integer
);
insert into books values
  (1, 'Emma', 1, 1815, 'Romance', 3), (2, 'Persuasion', 1, 1817, 'Romance', 0),
  (3, 'Frankenstein', 2, 1818, 'Horror', 5), (4, 'The Last Man', 2, 1826, 'Science fiction', 1),
  (5, 'The Mysterious Island', 3, 1875, 'Adventure', 2), (6, 'War and Peace', 4, 1869, 'Historical', 4),
  (7, 'Anna Karenina', 4, 1878, 'Romance', 2);
create table loans (id integer primary key, book_id integer references books (id), member text, due text);
insert into loans values (1, 2, 'Sam', '2027-02-01'), (2, 3, 'Samira', '2027-02-09'), (3, 2, 'Kofi', '2027-03-15');
create view unavailable_books as select title from books where copies = 0;
