package server

// AllRoutes and NewWithRoutes let tests walk the routes, and serve their own.
var (
	AllRoutes     = allRoutes
	NewWithRoutes = newServer
)
