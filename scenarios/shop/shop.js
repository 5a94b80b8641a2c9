const SHIRT = "M48 12q12 10 24 0l22 12-7 14-9-4v34H42V34l-9 4-7-14z";
const MUG = "M38 18h38v8h6a13 13 0 0 1 0 26h-6v4a8 8 0 0 1-8 8H46a8 8 0 0 1-8-8zm38 15v12h6a6 6 0 0 0 0-12z";
const BAG = "M38 30h9a13 19 0 0 1 26 0h9l4 40H34zm14 0h16a8 14 0 0 0-16 0z";
const CAP = "M32 50a26 28 0 0 1 52 0l16 7q-6 6-22 1H32z";
const PRODUCTS = [
  { name: "Blue T-shirt", price: 24, color: "#3b72e8", shape: SHIRT },
  { name: "Red T-shirt", price: 22, color: "#dc4a3d", shape: SHIRT },
  { name: "Green T-shirt", price: 26, color: "#2f9e5b", shape: SHIRT },
  { name: "Coffee mug", price: 12.5, color: "#e8a13b", shape: MUG },
  { name: "Canvas bag", price: 18, color: "#a98b62", shape: BAG },
  { name: "Baseball cap", price: 15, color: "#6b5bd2", shape: CAP },
];

const shop = JSON.parse(localStorage.getItem("shop")) ?? {
  user: null,
  cart: {},
  orders: [
    { id: 1002, address: "7 Harbour Road", delivery: "Express", status: "Shipped", total: 36.5 },
    { id: 1001, address: "7 Harbour Road", delivery: "Standard", status: "Delivered", total: 18 },
  ],
};
const $ = (selector, root = document) => root.querySelector(selector);
const cloneTemplate = (template) => $(`template#${template}`).content.cloneNode(true);
const formatPrice = (amount) => `$${amount.toFixed(2)}`;
const getCartProducts = () => PRODUCTS.filter(({ name }) => shop.cart[name]);
const getItemCount = () => getCartProducts().reduce((sum, { name }) => sum + shop.cart[name], 0);
const getCartTotal = () => getCartProducts().reduce((sum, { name, price }) => sum + price * shop.cart[name], 0);

function saveState() {
  localStorage.setItem("shop", JSON.stringify(shop));
  $("#cart-count").textContent = getItemCount() || "";
}

function addRow(cells, firstNumericColumn) {
  const row = $("tbody").insertRow();
  cells.forEach((content, columnIndex) => {
    Object.assign(row.insertCell(), { className: columnIndex >= firstNumericColumn ? "number" : "" }).append(content);
  });
}

function onSubmit(handler) {
  $("form").addEventListener("submit", (event) => {
    event.preventDefault();
    handler(Object.fromEntries(new FormData(event.target)));
  });
}

function createProductCard({ name, price, color, shape }) {
  const card = cloneTemplate("product");
  $("h2", card).textContent = name;
  $(".price", card).textContent = formatPrice(price);
  $("path", card).setAttribute("d", shape);
  Object.assign($("path", card).style, { fill: color, fillRule: "evenodd" });
  $("button", card).addEventListener("click", () => {
    shop.cart[name] = (shop.cart[name] ?? 0) + 1;
    saveState();
  });
  return card;
}

const views = {
  login() {
    onSubmit(({ email, password }) => {
      $("[role=alert]").hidden = password === "open sesame";
      if (password !== "open sesame") return;
      shop.user = email;
      render();
    });
  },

  products() {
    const renderProducts = () => {
      const query = $("input").value.toLowerCase();
      $(".cards").replaceChildren(
        ...PRODUCTS.filter(({ name }) => name.toLowerCase().includes(query)).map(createProductCard),
      );
    };
    $("input").addEventListener("input", renderProducts);
    renderProducts();
  },

  cart() {
    for (const { name, price } of getCartProducts()) {
      const removeButton = Object.assign(document.createElement("button"), {
        className: "quiet",
        textContent: "Remove",
      });
      removeButton.addEventListener("click", () => {
        delete shop.cart[name];
        render();
      });
      addRow([name, shop.cart[name], formatPrice(price * shop.cart[name]), removeButton], 1);
    }
    $("#item-count").textContent = getItemCount() === 1 ? "1 item" : `${getItemCount()} items`;
    $("#total").textContent = formatPrice(getCartTotal());
    $("form button").disabled = getItemCount() === 0;
    onSubmit(({ address, delivery }) => {
      shop.orders.unshift({ id: shop.orders[0].id + 1, address, delivery, status: "Placed", total: getCartTotal() });
      shop.cart = {};
      shop.notice = "Thank you for your order";
      location.hash = "orders";
    });
  },

  orders() {
    for (const { id, address, delivery, status, total } of shop.orders) {
      addRow([`#${id}`, address, delivery, status, formatPrice(total)], 4);
    }
    Object.assign($("[role=status]"), { textContent: shop.notice, hidden: !shop.notice });
    shop.notice = "";
  },
};

function render() {
  const requestedView = ["cart", "orders"].find((view) => location.hash === `#${view}`) ?? "products";
  const view = shop.user ? requestedView : "login";
  $("nav").hidden = !shop.user;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
  $("main").replaceChildren(cloneTemplate(view));
  views[view]();
  saveState();
}

$("#sign-out").addEventListener("click", () => {
  shop.user = null;
  render();
});
addEventListener("hashchange", render);
render();
